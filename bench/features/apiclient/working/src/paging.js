const LINK = /<([^>]*)>((?:"[^"]*"|[^,"])*)/g;
const REL = /;\s*rel\s*=\s*(?:"([^"]*)"|([^;\s]+))/i;

/** The address of the page after this one, or null on the last page. */
export function nextPage({ url, headers }) {
  const header = new Headers(headers).get('link') ?? '';
  for (const [, target, parameters] of header.matchAll(LINK)) {
    const [, quoted, bare] = REL.exec(parameters) ?? [];
    if ((quoted ?? bare ?? '').toLowerCase().split(/\s+/).includes('next')) return new URL(target, url);
  }
  return null;
}
