// What a bot gets when it imports the host. QuickJS gives a u32 a sign, which this takes off again.
import fuel from "vivarium:bot/fuel@2.0.0";
import host from "vivarium:bot/host@1.0.0";

export * from "vivarium:bot/host@1.0.0";

/** @type {(below: number) => number} */
export const random = (below) => host.random(below) >>> 0;

/** @type {() => number} */
export const fuelLeft = () => Number(fuel.left());

export default { ...host, random, fuelLeft };
