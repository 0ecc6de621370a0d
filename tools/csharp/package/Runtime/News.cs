#nullable enable

using System;

namespace Vivarium
{
    public enum NewsType
    {
        Other, Connected, Queued, Joined, Left, Refused, SeatLost, Reconnecting, Resumed, Reloaded, Closed,
        Event, Death, InputRefused, Chat, Announcement, Note, Matched, FirstUse, Answer,
    }

    /// <summary>Something that has happened. docs/clients.md lists the members that each type has. The others are empty, 0 or false.</summary>
    public sealed class News
    {
        internal unsafe News(in Native.News news)
        {
            Type = Enum.TryParse<NewsType>(Native.Read(news.What).Replace("_", ""), true, out var type) ? type : NewsType.Other;
            (Sentence, Name, Text) = (Native.Read(news.Sentence), Native.Read(news.Name), Native.Read(news.Text));
            (Code, Room, Channel, To) = (Native.Read(news.Code), Native.Read(news.Room), Native.Read(news.Channel), Native.Read(news.To));
            (Tick, Player, Killer, Place) = (news.Tick, news.Player, news.Killer, news.Place);
            (IsGuest, ByBot, Status) = (news.IsGuest != 0, news.ByBot != 0, (int)news.Status);
        }

        public NewsType Type { get; }
        /// <summary>All of it as one line.</summary>
        public string Sentence { get; }
        public string Name { get; }
        public string Text { get; }
        public string Code { get; }
        public string Room { get; }
        public string Channel { get; }
        public string To { get; }
        public ulong Tick { get; }
        public uint Player { get; }
        public uint Killer { get; }
        public uint Place { get; }
        public int Status { get; }
        public bool IsGuest { get; }
        public bool ByBot { get; }

        public override string ToString() => Sentence;

        internal VivariumException ToException() => new VivariumException(Text, Code, Status);
    }

    /// <summary>A call has failed.</summary>
    public sealed class VivariumException : Exception
    {
        internal VivariumException(string message, string code, int status = 0) : base(message) => (Code, Status) = (code, status);

        /// <summary>Such as "room_full". It is empty unless this is a refusal.</summary>
        public string Code { get; }
        /// <summary>The HTTP status, or 0.</summary>
        public int Status { get; }
    }
}
