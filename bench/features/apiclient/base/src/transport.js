export class ApiError extends Error {
  constructor(status, body) {
    super(`the request failed with status ${status}`);
    this.name = 'ApiError';
    this.status = status;
    this.body = body;
  }
}

export async function send(fetch, url, { method = 'GET', token, data }) {
  const headers = { Accept: 'application/json' };
  if (token) headers.Authorization = `Bearer ${token}`;
  if (data !== undefined) headers['Content-Type'] = 'application/json';
  const response = await fetch(url.href, { method, headers, body: JSON.stringify(data) });
  const text = await response.text();
  if (response.status < 200 || response.status > 299) throw new ApiError(response.status, text);
  return { url: response.url || url.href, headers: response.headers, body: text ? JSON.parse(text) : null };
}
