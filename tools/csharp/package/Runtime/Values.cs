// The plain values of a scene. Lengths are in units, and y grows downwards.

#nullable enable

using System;
using System.Collections.Generic;

namespace Vivarium
{
    public readonly struct Point
    {
        public Point(double x, double y) => (X, Y) = (x, y);

        public double X { get; }
        public double Y { get; }
    }

    /// <summary>A cell of a board.</summary>
    public readonly struct Cell
    {
        public Cell(int column, int row) => (Column, Row) = (column, row);

        public int Column { get; }
        public int Row { get; }
    }

    /// <summary>How the connection has done over the last five seconds. Times are in seconds.</summary>
    public struct Health
    {
        public double RoundTrip { get; private set; }
        public double Loss { get; private set; }
        /// <summary>How far in the past others are shown.</summary>
        public double Delay { get; private set; }
    }

    public enum Shape { Disc, Square, Bitmap }

    /// <summary>How to draw the bodies of one kind.</summary>
    public struct Kind
    {
        public string Name { get; internal set; }
        public Shape Shape { get; internal set; }
        public (byte Red, byte Green, byte Blue) Colour { get; internal set; }
    }

    /// <summary>A thing in the world.</summary>
    public struct Body
    {
        public ulong Id { get; internal set; }
        public Kind Kind { get; internal set; }
        /// <summary>A player's id, or 0.</summary>
        public uint Owner { get; internal set; }
        public Point Position { get; internal set; }
        /// <summary>In units a second.</summary>
        public Point Velocity { get; internal set; }
        /// <summary>A disc's radius, or half a square's side.</summary>
        public double Size { get; internal set; }
        /// <summary>The id of another body, such as a snake's next segment, or 0.</summary>
        public ulong Link { get; internal set; }
        /// <summary>The game's own bytes. The next update overwrites them.</summary>
        public ReadOnlyMemory<byte> Data { get; internal set; }
    }

    /// <summary>A player who owns one of the bodies, or is in the scores or the result.</summary>
    public struct Player
    {
        public uint Id { get; internal set; }
        public string Name { get; internal set; }
        /// <summary>From 1, or 0 for a player who is not in the scores.</summary>
        public uint Rank { get; internal set; }
        public long Points { get; internal set; }
        public bool HasWon { get; internal set; }
    }

    /// <summary>A dialogue, a bag or a shop.</summary>
    public sealed class Panel
    {
        public string Title { get; internal set; } = "";
        public string Text { get; internal set; } = "";
        public IReadOnlyList<PanelRow> Rows { get; internal set; } = Array.Empty<PanelRow>();
        public IReadOnlyList<PanelButton> Buttons { get; internal set; } = Array.Empty<PanelButton>();
    }

    public struct PanelRow
    {
        /// <summary>A frame of the game's sheet of icons.</summary>
        public int? Icon { get; internal set; }
        public string Label { get; internal set; }
        public long? Number { get; internal set; }
        public IReadOnlyList<PanelButton> Buttons { get; internal set; }
    }

    public struct PanelButton
    {
        public string Label { get; internal set; }
        /// <summary>Give it to <see cref="Client.CommandLine"/> to press the button. With none, it is greyed out.</summary>
        public string? Command { get; internal set; }
    }

    /// <summary>The solid tiles of a map.</summary>
    public sealed class Walls
    {
        private readonly bool[] solid;

        internal Walls(int columns, Point tile, bool[] solid) => (Columns, Tile, this.solid) = (columns, tile, solid);

        public int Columns { get; }
        public int Rows => solid.Length / Columns;
        /// <summary>A tile's width and height.</summary>
        public Point Tile { get; }

        /// <summary>What is outside the map is solid.</summary>
        public bool IsSolid(int column, int row) => column < 0 || column >= Columns || row < 0 || row >= Rows || solid[row * Columns + column];
    }
}
