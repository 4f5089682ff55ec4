import { SITE_NAME } from "../config.js";

export function arrivalText(parcel) {
  return `Your parcel is at ${SITE_NAME}. Your code is ${parcel.code}.`;
}

export function reminderText(parcel) {
  return `Your parcel is still at ${SITE_NAME}. Open door ${parcel.locker} with code ${parcel.code}.`;
}
