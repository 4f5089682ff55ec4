const MAX_LIFETIME = 366 * 24 * 60 * 60;

const refuse = (status, error) => ({ status, body: { error } });
const isLifetime = (seconds) => Number.isInteger(seconds) && seconds >= 1 && seconds <= MAX_LIFETIME;

export function create(store, body, now = new Date()) {
  const url = typeof body?.url === 'string' && URL.canParse(body.url) ? new URL(body.url) : null;
  if (!['http:', 'https:'].includes(url?.protocol)) return refuse(400, 'url must be an http or https address');
  const fields = { url: url.href };
  if (body.expiresIn != null) {
    if (!isLifetime(body.expiresIn)) return refuse(400, `expiresIn must be a whole number from 1 to ${MAX_LIFETIME}`);
    fields.expiresAt = new Date(now.getTime() + body.expiresIn * 1000);
  }
  return { status: 201, body: store.add(fields) };
}

export function visit(store, code, now = new Date()) {
  const link = store.get(code);
  if (!link) return refuse(404, 'no such link');
  if (link.expiresAt && link.expiresAt <= now) return refuse(410, 'this link has expired');
  return { status: 302, headers: { Location: link.url }, body: { url: link.url } };
}
