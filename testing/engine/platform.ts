// For tests outside this package, where `#platform` is not defined.
export { platform } from "#platform";
