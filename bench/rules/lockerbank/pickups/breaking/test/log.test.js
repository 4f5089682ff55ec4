import assert from "node:assert/strict";
import { test } from "node:test";
import { handle } from "../src/app.js";
import { createBank, deposit } from "../src/core/bank.js";

test("a wrong code and a collection are logged", () => {
  const bank = createBank(1);
  const { code } = deposit(bank, 0);
  const entries = [];
  const log = (...entry) => entries.push(entry);
  handle("POST /collect", { bank, input: { code: "0" }, log });
  handle("POST /collect", { bank, input: { code }, log });
  assert.deepEqual(entries, [
    ["debug.keypad-used", {}],
    ["debug.wrong-code", {}],
    ["debug.keypad-used", {}],
    ["parcel.collected", { locker: 1 }],
  ]);
});
