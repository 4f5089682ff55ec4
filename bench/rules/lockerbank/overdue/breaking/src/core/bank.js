import { randomInt } from "node:crypto";
import { HOLD_HOURS } from "../config.js";

export function createBank(size) {
  return { size, parcels: new Map() };
}

export function freeLockers(bank) {
  const numbers = Array.from({ length: bank.size }, (_, index) => index + 1);
  return numbers.filter((number) => !bank.parcels.has(number));
}

function byCode(bank, code) {
  return [...bank.parcels.values()].find((parcel) => parcel.code === code);
}

export function deposit(bank, now) {
  const [locker] = freeLockers(bank);
  if (locker === undefined) return null;
  let code;
  do code = String(randomInt(10_000_000, 100_000_000));
  while (byCode(bank, code));
  const parcel = { locker, code, depositedAt: now };
  bank.parcels.set(locker, parcel);
  return parcel;
}

export function collect(bank, code) {
  const parcel = byCode(bank, code);
  if (!parcel) return null;
  bank.parcels.delete(parcel.locker);
  return parcel;
}

export function countOverdue(bank, now) {
  const cutoff = now - HOLD_HOURS * 3_600_000;
  return [...bank.parcels.values()].filter((parcel) => parcel.depositedAt < cutoff).length;
}
