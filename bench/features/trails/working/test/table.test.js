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

test('a heading sorts upwards first, then downwards', () => {
  const first = table.nextOrder(null, 'km');
  assert.deepEqual(table.sorted(TRAILS, first).map((trail) => trail.km), [4.5, 6, 14]);
  assert.deepEqual(table.sorted(TRAILS, table.nextOrder(first, 'km')).map((trail) => trail.km), [14, 6, 4.5]);
});

test('another heading starts upwards and is marked', () => {
  const order = table.nextOrder({ key: 'km', direction: 'ascending' }, 'name');
  assert.equal(table.sorted(TRAILS, order)[0], TRAILS[1]);
  assert.match(table.tableHtml(TRAILS, order), /aria-sort="ascending"><button data-key="name"/);
});
