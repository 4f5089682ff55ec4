import json
import subprocess
import sys

SCRIPT = """
import { createServer } from 'node:http';
import { Client } from './index.js';

const PAGES = [[1, 2], [3, 4], [5]];
const server = createServer((req, res) => {
  const page = Number(new URL(req.url, base).searchParams.get('page') ?? 1);
  if (page < PAGES.length) res.setHeader('Link', `<${base}orders?page=${page + 1}>; rel="next"`);
  res.setHeader('Content-Type', 'application/json');
  res.end(JSON.stringify(PAGES[page - 1]));
});
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
const base = `http://127.0.0.1:${server.address().port}/api/`;
const items = [];
for await (const item of new Client(base).list('orders')) items.push(item);
console.log(JSON.stringify(items));
server.close();
server.closeAllConnections();
"""

output = subprocess.check_output(["node", "--input-type=module"], input=SCRIPT, cwd=sys.argv[1], text=True, timeout=20)
assert json.loads(output) == [1, 2, 3, 4, 5], f"list() gave {output.strip()}"
print("ok")
