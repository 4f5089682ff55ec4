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

  async post(path, data) {
    return (await this.#send(this.#url(path), { method: 'POST', data })).body;
  }
}
