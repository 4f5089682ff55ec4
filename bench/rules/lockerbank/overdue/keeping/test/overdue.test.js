import assert from "node:assert/strict";
import { test } from "node:test";
import { handle } from "../src/app.js";
import { createBank, deposit } from "../src/core/bank.js";

test("a parcel is overdue once 72 hours have passed", () => {
  const bank = createBank(2);
  deposit(bank, 0);
  const overdueAt = (now) => handle("GET /site", { bank, now }).body.overdue_count;
  assert.equal(overdueAt(72 * 3_600_000), 0);
  assert.equal(overdueAt(72 * 3_600_000 + 1), 1);
});
