export { Client } from './src/client.js';
export { ApiError } from './src/transport.js';
