import test from 'node:test';
import assert from 'node:assert/strict';
import * as childProcess from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

function sandbox(t) {
  const folder = mkdtempSync(join(tmpdir(), 'flashcards-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return { ...process.env, FLASHCARDS_HISTORY: join(folder, 'history.jsonl') };
}

function run(env, argument, input = '') {
  return childProcess.execFileSync(process.execPath, ['cli.js', argument], { env, input, encoding: 'utf8' });
}

test('a full round is scored and saved', (t) => {
  const env = sandbox(t);
  assert.match(run(env, 'decks/capitals.txt', 'paris\nTokyo\nMombasa\nLima\nOslo\n'), /Score: 4\/5/);
  assert.match(run(env, '--history'), /capitals.txt 4\/5/);
});

test('the end of input abandons the round', (t) => {
  const env = sandbox(t);
  assert.match(run(env, 'decks/capitals.txt', 'Paris\n'), /Round abandoned/);
  assert.equal(run(env, '--history'), '');
});
