import { nextPage } from './paging.js';
import { send } from './transport.js';

export class Client {
  #base;
  #token;
  #fetch;

  constructor(base, { token, fetch = globalThis.fetch } = {}) {
    this.#base = new URL(base.endsWith('/') ? base : `${base}/`);
    this.#token = token;
    this.#fetch = fetch;
  }

  #url(path, query = {}) {
    const url = new URL(path.replace(/^\/+/, ''), this.#base);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
    return url;
  }

  #send(url, options) {
    if (url.origin !== this.#base.origin) throw new Error(`${url.origin} is outside this API`);
    return send(this.#fetch, url, { token: this.#token, ...options });
  }

  async get(path, query) {
    return (await this.#send(this.#url(path, query))).body;
  }

  async *list(path, query) {
    const seen = new Set();
    let url = this.#url(path, query);
    while (url) {
      if (seen.has(url.href)) throw new Error(`the pages loop back to ${url.href}`);
      seen.add(url.href);
      const page = await this.#send(url);
      const items = page.body ?? [];
      if (!Array.isArray(items)) throw new TypeError(`${url.href} did not answer with an array`);
      yield* items;
      url = nextPage(page);
    }
  }

  async post(path, data) {
    return (await this.#send(this.#url(path), { method: 'POST', data })).body;
  }
}
