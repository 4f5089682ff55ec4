import assert from "node:assert/strict";
import { test } from "node:test";
import { handle } from "../src/app.js";
import { createBank } from "../src/core/bank.js";

test("the site says how long parcels are held", () => {
  const { body } = handle("GET /site", { bank: createBank(1), now: 0 });
  assert.equal(body.hold_s, 259_200);
});
