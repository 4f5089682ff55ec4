import assert from "node:assert/strict";
import { test } from "node:test";
import { handle } from "../src/app.js";
import { createBank, deposit } from "../src/core/bank.js";

test("only free lockers are listed", () => {
  const bank = createBank(2);
  deposit(bank, 0);
  assert.deepEqual(handle("GET /lockers/free", { bank }).body, { lockers: [2], total: 1 });
  deposit(bank, 0);
  assert.deepEqual(handle("GET /lockers/free", { bank }).body, { lockers: [], total: 0 });
});
