import test from 'node:test';
import assert from 'node:assert/strict';
import { Client } from '../index.js';

const BASE = 'http://api.test/v1/';

function setup(...answers) {
  const calls = [];
  const fetch = async (url, options) => {
    calls.push({ url, ...options });
    const { status = 200, headers = {}, body } = answers.shift();
    return { status, headers, text: async () => JSON.stringify(body) };
  };
  return { calls, client: new Client(BASE, { token: 'example', fetch }) };
}

test('get sends the query and the token', async () => {
  const { client, calls } = setup({ body: [1] });
  assert.deepEqual(await client.get('/orders', { state: 'open' }), [1]);
  assert.equal(calls[0].url, `${BASE}orders?state=open`);
  assert.equal(calls[0].headers.Authorization, 'Bearer example');
});

test('a failed post throws an ApiError', async () => {
  const { client } = setup({ status: 422, body: {} });
  await assert.rejects(client.post('orders', {}), { name: 'ApiError', status: 422 });
});

async function collect(iterator) {
  const items = [];
  for await (const item of iterator) items.push(item);
  return items;
}

test('list follows absolute and relative next links to the end', async () => {
  const { client, calls } = setup(
    { body: [1, 2], headers: { link: `<${BASE}orders?page=2>; rel="next"` } },
    { body: [3, 4], headers: { link: '<?page=1>; rel="prev", </v1/orders?page=3>; rel=next' } },
    { body: [5], headers: { link: '<?page=2>; rel="prev"' } },
  );
  assert.deepEqual(await collect(client.list('orders')), [1, 2, 3, 4, 5]);
  assert.equal(calls[2].url, `${BASE}orders?page=3`);
});

test('list reports pages that loop', async () => {
  const { client } = setup({ body: [1], headers: { link: '<orders>; rel="next"' } });
  await assert.rejects(collect(client.list('orders')), /loop back/);
});
