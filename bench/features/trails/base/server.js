import { createServer } from 'node:http';
import { readFile } from 'node:fs/promises';

const TYPES = { html: 'text/html', css: 'text/css', js: 'text/javascript', json: 'application/json' };

const server = createServer(async (req, res) => {
  const name = req.url.split('?')[0].slice(1) || 'index.html';
  const match = /^[\w-]+\.(html|css|js|json)$/.exec(name);
  const body = match && (await readFile(new URL(`./public/${name}`, import.meta.url)).catch(() => null));
  if (!body) return res.writeHead(404).end('Not found');
  res.writeHead(200, { 'Content-Type': `${TYPES[match[1]]}; charset=utf-8` }).end(body);
});
server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
