/** Parsers of flags' values. */
import { InvalidArgumentError } from "commander";

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999999.");
  return Number(text);
}

export function count(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 0 to 999999999.");
  return Number(text);
}

/** A script gives an empty value where its variable is not set. */
export function nonEmpty(text: string): string {
  if (text === "") throw new InvalidArgumentError("It is empty. If it comes from a variable, check that this is set.");
  return text;
}

export function webAddress(text: string): string {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError("Give an address that starts with https://.");
  return text;
}

/** Git reads any text as some date, and 01/02/2024 as either of two, so only one form is taken. */
export function isoDay(text: string): string {
  const date = new Date(text);
  if (Number.isNaN(date.getTime()) || date.toISOString().slice(0, 10) !== text) {
    throw new InvalidArgumentError("Give a day as YYYY-MM-DD.");
  }
  return text;
}
