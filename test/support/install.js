import { install } from './programs.js';

export default () => install();
