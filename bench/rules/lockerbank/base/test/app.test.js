import assert from "node:assert/strict";
import { test } from "node:test";
import { handle } from "../src/app.js";
import { createBank } from "../src/core/bank.js";
import { arrivalText } from "../src/sms/texts.js";
import { fullNotice } from "../src/staff/texts.js";

test("a parcel is deposited and collected once", () => {
  const bank = createBank(1);
  assert.equal(handle("POST /deposit", { bank, now: 0 }).status, 201);
  assert.equal(handle("POST /deposit", { bank, now: 0 }).status, 409);
  const input = { code: bank.parcels.get(1).code };
  assert.deepEqual(handle("POST /collect", { bank, input }).body, { locker: 1 });
  assert.equal(handle("POST /collect", { bank, input }).status, 404);
});

test("the site is named on the screen and in texts", () => {
  assert.equal(handle("GET /site", { bank: createBank(1), now: 0 }).body.name, "Mill Lane");
  assert.match(arrivalText({ code: "12345678" }), /Mill Lane/);
  assert.match(fullNotice(), /Mill Lane/);
});
