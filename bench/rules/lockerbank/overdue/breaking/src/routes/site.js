import { DOOR_OPEN_MS, SITE_NAME } from "../config.js";
import { countOverdue } from "../core/bank.js";

export function showSite({ bank, now }) {
  const body = {
    name: SITE_NAME,
    size: bank.size,
    door_open_ms: DOOR_OPEN_MS,
    overdue_count: countOverdue(bank, now),
  };
  return { status: 200, body };
}
