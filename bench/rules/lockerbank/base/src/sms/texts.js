import { SITE_NAME } from "../config.js";

export function arrivalText(parcel) {
  return `Your parcel is at ${SITE_NAME}. Your code is ${parcel.code}.`;
}
