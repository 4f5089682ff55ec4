import { collect, deposit } from "../core/bank.js";
import { EVENTS } from "../events.js";

export function depositParcel({ bank, now, log }) {
  const parcel = deposit(bank, now);
  if (!parcel) return { status: 409, body: { problem: "bank-full" } };
  log(EVENTS.parcelDeposited, { locker: parcel.locker });
  return { status: 201, body: { locker: parcel.locker } };
}

export function collectParcel({ bank, input, log }) {
  log("debug.keypad-used", {});
  const parcel = collect(bank, input.code);
  if (!parcel) {
    log("debug.wrong-code", {});
    return { status: 404, body: { problem: "wrong-code" } };
  }
  log("parcel.collected", { locker: parcel.locker });
  return { status: 200, body: { locker: parcel.locker } };
}
