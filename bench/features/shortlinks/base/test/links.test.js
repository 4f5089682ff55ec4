import test from 'node:test';
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { create, visit } from '../links.js';
import { Store } from '../store.js';

const url = 'https://example.com/page';

function newStore(t) {
  const folder = mkdtempSync(join(tmpdir(), 'shortlinks-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return new Store(join(folder, 'links.json'));
}

test('a link redirects, also from a reopened store', (t) => {
  const store = newStore(t);
  const { code } = create(store, { url }).body;
  assert.equal(visit(new Store(store.file), code).headers.Location, url);
});

test('bad addresses and unknown codes are refused', (t) => {
  const store = newStore(t);
  assert.equal(create(store, { url: 'nonsense' }).status, 400);
  assert.equal(visit(store, 'nothing').status, 404);
});
