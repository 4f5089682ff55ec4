import { appendFileSync, existsSync, readFileSync } from 'node:fs';

const FILE = process.env.FLASHCARDS_HISTORY ?? 'history.jsonl';

export function record(entry) {
  appendFileSync(FILE, `${JSON.stringify({ date: new Date().toISOString(), ...entry })}\n`);
}

export function entries() {
  if (!existsSync(FILE)) return [];
  return readFileSync(FILE, 'utf8').split('\n').filter(Boolean).map((line) => JSON.parse(line));
}
