import test from 'node:test';
import assert from 'node:assert/strict';
import * as list from '../public/list.js';

const sample = () => ['Milk', 'Eggs', 'Rice'].reduce((items, name) => list.add(items, name, 1), []);
const names = (items) => items.map((item) => item.name);

test('add trims names and ignores blank ones', () => {
  assert.deepEqual(names(list.add(list.add([], ' Tea '), '  ')), ['Tea']);
});

test('toggle ticks one item', () => {
  assert.deepEqual(list.toggle(sample(), 2).map((item) => item.done), [false, true, false]);
});

test('remove drops one item', () => {
  assert.deepEqual(names(list.remove(sample(), 2)), ['Milk', 'Rice']);
});
