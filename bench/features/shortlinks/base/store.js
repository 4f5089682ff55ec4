import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';

export class Store {
  constructor(file) {
    this.file = file;
    const saved = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
    this.links = new Map(saved.map((link) => [link.code, link]));
  }

  add(fields) {
    const link = { code: randomBytes(6).toString('hex'), ...fields };
    this.links.set(link.code, link);
    writeFileSync(`${this.file}.tmp`, JSON.stringify([...this.links.values()], null, 2));
    renameSync(`${this.file}.tmp`, this.file);
    return link;
  }

  get(code) {
    return this.links.get(code);
  }
}
