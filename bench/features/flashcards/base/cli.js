import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { isRight, parseDeck } from './deck.js';
import { entries, record } from './history.js';

async function play(file) {
  const cards = parseDeck(readFileSync(file, 'utf8'));
  const rl = createInterface({ input: process.stdin, output: process.stdout });
  const replies = rl[Symbol.asyncIterator]();
  let asked = 0;
  let right = 0;
  for (const card of cards) {
    rl.setPrompt(`${card.question} `);
    rl.prompt();
    const reply = await replies.next();
    if (reply.done) break;
    const correct = isRight(card, reply.value);
    asked += 1;
    if (correct) right += 1;
    console.log(correct ? 'Right!' : `No, it is ${card.answer}.`);
  }
  rl.close();
  if (asked < cards.length) return console.log('\nRound abandoned.');
  record({ deck: basename(file), asked, right });
  console.log(`Score: ${right}/${asked}`);
}

const [argument] = process.argv.slice(2);
try {
  if (!argument) throw new Error('usage: node cli.js DECK | --history');
  if (argument === '--history') {
    for (const entry of entries()) console.log(`${entry.date.slice(0, 10)} ${entry.deck} ${entry.right}/${entry.asked}`);
  } else {
    await play(argument);
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
