import { listFreeLockers } from "./routes/lockers.js";
import { collectParcel, depositParcel } from "./routes/parcels.js";
import { showSite } from "./routes/site.js";

const routes = new Map([
  ["GET /site", showSite],
  ["GET /lockers/free", listFreeLockers],
  ["POST /deposit", depositParcel],
  ["POST /collect", collectParcel],
]);

export function handle(route, { bank, input, now, log = () => {} }) {
  const handler = routes.get(route);
  if (!handler) return { status: 404, body: { problem: "no-such-route" } };
  return handler({ bank, input: input ?? {}, now, log });
}
