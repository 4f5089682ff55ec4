import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { create, visit } from './links.js';
import { Store } from './store.js';

const store = new Store(process.env.LINKS_FILE ?? 'links.json');

async function route(req) {
  const path = req.url.split('?')[0];
  if (req.method === 'POST' && path === '/links') return create(store, await json(req).catch(() => null));
  if (req.method === 'GET' || req.method === 'HEAD') return visit(store, path.slice(1));
  return { status: 404, body: { error: 'not found' } };
}

const server = createServer(async (req, res) => {
  const { status, headers, body } = await route(req).catch((error) => {
    console.error(error);
    return { status: 500, body: { error: 'internal error' } };
  });
  res.writeHead(status, { 'Content-Type': 'application/json', ...headers }).end(JSON.stringify(body));
});
server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
