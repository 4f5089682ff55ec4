export const SITE_NAME = "Mill Lane";
export const HOLD_HOURS = 72;
export const DOOR_OPEN_MS = 8000;
