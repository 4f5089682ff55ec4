const refuse = (status, error) => ({ status, body: { error } });

export function create(store, body) {
  const url = typeof body?.url === 'string' && URL.canParse(body.url) ? new URL(body.url) : null;
  if (!['http:', 'https:'].includes(url?.protocol)) return refuse(400, 'url must be an http or https address');
  return { status: 201, body: store.add({ url: url.href }) };
}

export function visit(store, code) {
  const link = store.get(code);
  if (!link) return refuse(404, 'no such link');
  return { status: 302, headers: { Location: link.url }, body: { url: link.url } };
}
