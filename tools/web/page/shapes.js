// The JSON that routes give, as far as the page reads it. tools/client/src/service says what each field means.

/**
 * @typedef {{guests: boolean, registration: "open" | "code" | "closed", ladder_off: string | null,
 *   editor_off: string | null, house_bots: string[], frozen: boolean}} About
 * @typedef {{id: number, name: string, is_guest: boolean, is_master: boolean, character: string | null}} Me
 * @typedef {{id: number, created_at: number, expires_at: number, agent: string, is_this: boolean}} Session
 * @typedef {{id: number, name: string, is_chosen: boolean, progress: Record<string, Record<string, number>>}} Character
 * @typedef {{name: string, from: string, players: number, bots: number, max_players: number, on_demand: boolean,
 *   copies: boolean, house_bots: string[], line: number | null}} Room
 *
 * @typedef {{id: number, title: string, description: string, version: number | null, rating: number, games: number}} Bot
 * @typedef {{number: number, created_at: number, bytes: number, has_source: boolean}} Version
 * @typedef {"win" | "loss" | "draw"} Outcome
 * @typedef {{game: string, outcome: Outcome, result: string, log: string}} Trial
 *
 * @typedef {{id: string, room: string, opponent: string, by_bot: boolean}} Appointment
 * @typedef {{waited_seconds: number | null, game: Appointment | null}} Matching
 * @typedef {{id: number, from: string, to: string, is_mine: boolean, by_bot: boolean}} Challenge
 * @typedef {{name: string, account: number | null, bot: number | null, outcome: Outcome, rating_before: number | null,
 *   rating_after: number | null}} GameSide
 * @typedef {{number: number, id: string, kind: "room" | "match" | "challenge" | "ladder", from: string,
 *   players: string[], result: string, finished_at: number, sides: GameSide[]}} GameRecord
 * @typedef {{id: number, board: "players" | "bots", rank: number | null, name: string, owner: string | null,
 *   description: string, rating: number, deviation: number, wins: number, losses: number, draws: number}} Standing
 * @typedef {{standing: Standing, ratings: number[]}} RatingHistory
 *
 * @typedef {"room" | "world" | "guild" | {private: string}} Channel
 * @typedef {{chat?: {channel: Channel, from: string, is_guest: boolean, text: string}, announcement?: {text: string},
 *   personal?: {text: string}, matched?: {room: string, by_bot: boolean}}} Note
 * @typedef {{id: number, name: string, bond: "friend" | "asked" | "asking" | "blocked", is_online: boolean,
 *   room: string | null}} Friend
 * @typedef {{id: number, name: string, is_leader: boolean, is_online: boolean}} GuildMember
 * @typedef {{mine: {id: number, name: string, members: GuildMember[]} | null,
 *   invitations: {id: number, name: string}[]}} Guilds
 *
 * @typedef {{name: string, from: string, game: string, is_template: boolean, listed: boolean, players: number,
 *   bots: number, recorded: boolean, late_ticks: number, tick_ms: number[]}} RoomStatus
 * @typedef {{online: number, queued: number, rooms: RoomStatus[], closed: string[]}} Overview
 * @typedef {{id: number, name: string, is_guest: boolean, is_master: boolean, is_online: boolean, room: string | null,
 *   is_banned: boolean, is_muted: boolean}} Person
 * @typedef {{name: string, password: string | null}} Enrolment
 * @typedef {{number: number, at: number, by: string | null, action: string, detail: string}} AuditEntry
 */

export {};
