export function parseDeck(text) {
  const lines = text.split('\n').filter((line) => line.trim());
  if (!lines.length) throw new Error('the deck is empty');
  return lines.map((line) => {
    const [question, answer] = line.split('|').map((part) => part.trim());
    if (!question || !answer) throw new Error(`not a card: ${line}`);
    return { question, answer };
  });
}

export const isRight = (card, reply) => reply.trim().toLowerCase() === card.answer.toLowerCase();
