export const EVENTS = Object.freeze({
  parcelDeposited: "parcel.deposited",
  parcelCollected: "parcel.collected",
});
