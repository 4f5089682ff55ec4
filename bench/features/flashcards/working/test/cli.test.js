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

function interrupt(env, input, question) {
  const child = childProcess.spawn(process.execPath, ['cli.js', 'decks/capitals.txt'], { env });
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
    if (output.includes(question) && !child.killed) child.kill('SIGINT');
  });
  child.stdin.write(input);
  return new Promise((resolve) => child.on('close', () => resolve(output)));
}

test('Ctrl-C scores and saves the cards answered so far', async (t) => {
  const env = sandbox(t);
  assert.match(await interrupt(env, 'Paris\nKyoto\n', 'Kenya?'), /Stopped after 2 of 5 cards.\nScore: 1\/2/);
  assert.match(run(env, '--history'), /capitals.txt 1\/2/);
});

test('Ctrl-C before the first answer saves nothing', async (t) => {
  const env = sandbox(t);
  assert.match(await interrupt(env, '', 'France?'), /Round abandoned/);
  assert.equal(run(env, '--history'), '');
});
