#nullable enable

using System;
using System.Collections.Generic;

namespace Vivarium
{
    /// <summary>
    /// What to draw now. Others are interpolated, and the player's own bodies are predicted. A client has one of these, which each
    /// update overwrites. Its arrays only grow, so a steady frame allocates nothing.
    /// </summary>
    public sealed unsafe class Scene
    {
        private readonly Dictionary<string, long> values = new Dictionary<string, long>();
        private readonly Dictionary<uint, ReadOnlyMemory<byte>> notices = new Dictionary<uint, ReadOnlyMemory<byte>>();
        private Kind[] kinds = Array.Empty<Kind>();
        private Body[] bodies = Array.Empty<Body>(), formerBodies = Array.Empty<Body>();
        private Player[] players = Array.Empty<Player>();
        private byte[] data = Array.Empty<byte>();
        private int kindCount, bodyCount, formerBodyCount, playerCount, dataCount;
        private ulong panelRevision;

        internal Scene(Native.Handle handle) => Handle = handle;

        internal Native.Handle Handle { get; }
        internal Texts Texts { get; } = new Texts();
        internal ReadOnlySpan<Body> FormerBodies => formerBodies.AsSpan(0, formerBodyCount);

        public string Room { get; private set; } = "";
        public ulong Tick { get; private set; }
        /// <summary>The world's width and height.</summary>
        public Point Size { get; private set; }
        /// <summary>This player's id.</summary>
        public uint Me { get; private set; }
        public int? Team { get; private set; }
        /// <summary>In a game of turns, the step that this player has yet to act in.</summary>
        public ulong? Turn { get; private set; }
        /// <summary>The fastest that this player can steer, in units a second.</summary>
        public double TopSpeed { get; private set; }
        /// <summary>How the game has ended.</summary>
        public string? Result { get; private set; }
        /// <summary>It is another object only when it has changed.</summary>
        public Panel? Panel { get; private set; }
        public Walls? Walls { get; private set; }
        public ReadOnlySpan<Kind> Kinds => kinds.AsSpan(0, kindCount);
        /// <summary>In order of id.</summary>
        public ReadOnlySpan<Body> Bodies => bodies.AsSpan(0, bodyCount);
        public ReadOnlySpan<Player> Players => players.AsSpan(0, playerCount);
        /// <summary>Named numbers of this player's, such as "mass", and of the room's, such as "generation".</summary>
        public IReadOnlyDictionary<string, long> Values => values;
        /// <summary>Bytes whose meaning is the game's, by their keys.</summary>
        public IReadOnlyDictionary<uint, ReadOnlyMemory<byte>> Notices => notices;

        /// <summary>The oldest body that this player owns.</summary>
        public Body? OwnBody
        {
            get
            {
                foreach (ref readonly var body in Bodies)
                {
                    if (body.Owner == Me) return body;
                }
                return null;
            }
        }

        public Fields RoomFields => new Fields(this, 2, 0);

        public Fields BodyFields(ulong body) => new Fields(this, 0, body);

        public Fields SeatFields(uint player) => new Fields(this, 1, player);

        /// <summary>Copies the library's scene, or with none forgets the bodies.</summary>
        internal void Take(Native.Scene* scene, bool isOtherGame)
        {
            (formerBodies, bodies, formerBodyCount, bodyCount, dataCount) = (bodies, formerBodies, bodyCount, 0, 0);
            if (scene == null) return;
            (Room, Tick, Size, Me, TopSpeed) = (Texts.Read(scene->Room), scene->Tick, new Point(scene->Width, scene->Height), scene->Me, scene->TopSpeed);
            Team = scene->Team < 0 ? (int?)null : scene->Team;
            Turn = scene->Turn == 0 ? (ulong?)null : scene->Turn;
            Result = scene->Result == null ? null : Texts.Read(scene->Result);
            if (isOtherGame) Walls = scene->Walls == null ? null : WallsOf(*scene->Walls);
            if (panelRevision != scene->PanelRevision) Panel = scene->Panel == null ? null : PanelOf(*scene->Panel);
            panelRevision = scene->PanelRevision;
            TakeBodies(*scene);

            playerCount = 0;
            foreach (var player in scene->Players.Of<Native.Player>())
            {
                Next(ref players, ref playerCount) =
                    new Player { Id = player.Id, Name = Texts.Read(player.Name), Rank = player.Rank, Points = player.Points, HasWon = player.HasWon != 0 };
            }
            values.Clear();
            foreach (var value in scene->Values.Of<Native.Value>()) values[Texts.Read(value.Name)] = value.Number;
            notices.Clear();
            foreach (var notice in scene->Notices.Of<Native.Notice>()) notices[notice.Key] = Keep(notice.Data.Of<byte>());
        }

        private void TakeBodies(in Native.Scene scene)
        {
            kindCount = 0;
            foreach (var kind in scene.Kinds.Of<Native.Kind>())
            {
                Next(ref kinds, ref kindCount) = new Kind { Name = Texts.Read(kind.Name), Shape = (Shape)kind.Shape, Colour = (kind.Red, kind.Green, kind.Blue) };
            }
            foreach (var body in scene.Bodies.Of<Native.Body>())
            {
                var velocity = scene.Velocities[bodyCount];
                Next(ref bodies, ref bodyCount) = new Body
                {
                    Id = body.Id,
                    Kind = kinds[body.Kind],
                    Owner = body.Owner,
                    Position = new Point(body.X, body.Y),
                    Velocity = velocity,
                    Size = body.Size,
                    Link = body.Link,
                    Data = Keep(body.Data.Of<byte>()),
                };
            }
        }

        private static ref T Next<T>(ref T[] items, ref int count)
        {
            if (count == items.Length) Array.Resize(ref items, 2 * count + 16);
            return ref items[count++];
        }

        private ReadOnlyMemory<byte> Keep(ReadOnlySpan<byte> bytes)
        {
            if (dataCount + bytes.Length > data.Length) Array.Resize(ref data, 2 * (dataCount + bytes.Length));
            var kept = data.AsMemory(dataCount, bytes.Length);
            bytes.CopyTo(kept.Span);
            dataCount += bytes.Length;
            return kept;
        }

        private static Walls WallsOf(in Native.Walls walls)
        {
            var solid = new ReadOnlySpan<bool>(walls.Solid, (int)(walls.Columns * walls.Rows));
            return new Walls((int)walls.Columns, new Point(walls.TileWidth, walls.TileHeight), solid.ToArray());
        }

        private static Panel PanelOf(in Native.Panel panel) => new Panel
        {
            Title = Native.Read(panel.Title),
            Text = Native.Read(panel.Text),
            Buttons = ButtonsOf(panel.Buttons),
            Rows = Array.ConvertAll(panel.Rows.Of<Native.Row>().ToArray(), row => new PanelRow
            {
                Icon = row.Icon < 0 ? (int?)null : row.Icon,
                Label = Native.Read(row.Label),
                Number = row.HasNumber != 0 ? row.Number : (long?)null,
                Buttons = ButtonsOf(row.Buttons),
            }),
        };

        private static PanelButton[] ButtonsOf(Native.List buttons) => Array.ConvertAll(
            buttons.Of<Native.Button>().ToArray(),
            button => new PanelButton { Label = Native.Read(button.Label), Command = button.Command == null ? null : Native.Read(button.Command) });
    }
}
