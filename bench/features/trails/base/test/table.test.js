import test from 'node:test';
import assert from 'node:assert/strict';
import * as table from '../public/table.js';

const TRAILS = [
  { name: 'Ridge', km: 14, climb: 820 },
  { name: 'Pond <Loop>', km: 4.5, climb: 40 },
  { name: 'Valley', km: 6, climb: 95 },
];

test('search ignores case and outer spaces', () => {
  assert.deepEqual(table.search(TRAILS, ' RID '), [TRAILS[0]]);
});

test('cells are escaped', () => {
  assert.match(table.tableHtml(TRAILS), /<td>Pond &#60;Loop&#62;<\/td>/);
});
