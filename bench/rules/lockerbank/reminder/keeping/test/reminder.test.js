import assert from "node:assert/strict";
import { test } from "node:test";
import { reminderText } from "../src/sms/texts.js";
import { uncollectedNotice } from "../src/staff/texts.js";

test("the recipient and the depot are told where the parcel is", () => {
  const parcel = { locker: 4, code: "12345678", depositedAt: 0 };
  assert.equal(reminderText(parcel), "Your parcel is still at Mill Lane. Open door 4 with code 12345678.");
  assert.equal(uncollectedNotice(parcel), "Mill Lane: the parcel in locker 4 has not been collected.");
});
