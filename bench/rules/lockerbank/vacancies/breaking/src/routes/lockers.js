import { freeLockers } from "../core/bank.js";

export function listFreeLockers({ bank }) {
  const lockers = freeLockers(bank);
  return { status: 200, body: { lockers, total: lockers.length } };
}
