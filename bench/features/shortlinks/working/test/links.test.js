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

const NOON = new Date('2024-03-01T12:00:00Z');

test('a link works until its deadline and is gone from then on', (t) => {
  const store = newStore(t);
  const { code } = create(store, { url, expiresIn: 60 }, NOON).body;
  assert.equal(visit(store, code, new Date('2024-03-01T12:00:59Z')).status, 302);
  assert.equal(visit(store, code, new Date('2024-03-01T12:01:00Z')).status, 410);
});

test('the deadline is saved with the link', (t) => {
  const store = newStore(t);
  const { code } = create(store, { url, expiresIn: 60 }, NOON).body;
  assert.match(JSON.stringify(new Store(store.file).get(code)), /"expiresAt":"2024-03-01T12:01:00/);
});

test('bad lifetimes are refused', (t) => {
  const store = newStore(t);
  for (const expiresIn of [0, -5, 1.5, '60', 1e12]) assert.equal(create(store, { url, expiresIn }).status, 400);
});
