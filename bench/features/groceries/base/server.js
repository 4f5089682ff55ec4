import { createServer } from 'node:http';
import { readFile } from 'node:fs/promises';

const FILES = new Map([
  ['/', ['index.html', 'text/html']],
  ['/style.css', ['style.css', 'text/css']],
  ['/app.js', ['app.js', 'text/javascript']],
  ['/list.js', ['list.js', 'text/javascript']],
]);

const server = createServer(async (req, res) => {
  const entry = FILES.get(req.url.split('?')[0]);
  if (!entry) return res.writeHead(404).end('Not found');
  const body = await readFile(new URL(`./public/${entry[0]}`, import.meta.url));
  res.writeHead(200, { 'Content-Type': `${entry[1]}; charset=utf-8` }).end(body);
});
server.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
