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
