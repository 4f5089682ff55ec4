import { freeLockers } from "../core/bank.js";

export function listFreeLockers({ bank }) {
  const rows = freeLockers(bank);
  return { status: 200, body: { rows, total: rows.length } };
}
