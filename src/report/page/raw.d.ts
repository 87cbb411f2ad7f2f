/** The build and the test runner both import a file's text this way. */
declare module '*?raw' {
  const text: string;
  export default text;
}
