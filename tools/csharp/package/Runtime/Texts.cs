#nullable enable

using System;
using System.Collections.Generic;
using System.Text;

namespace Vivarium
{
    /// <summary>Gives the same string for the same bytes, so that a text which comes in every frame is allocated once.</summary>
    internal sealed unsafe class Texts
    {
        private const int MaxTexts = 8192;

        private readonly Dictionary<int, (byte[] Bytes, string Text)> known = new Dictionary<int, (byte[], string)>();

        public string Read(byte* text)
        {
            var bytes = Native.BytesOf(text);
            var hash = new HashCode();
            foreach (var each in bytes) hash.Add(each);
            var key = hash.ToHashCode();
            if (known.TryGetValue(key, out var entry) && bytes.SequenceEqual(entry.Bytes)) return entry.Text;
            if (known.Count >= MaxTexts) known.Clear();
            return (known[key] = (bytes.ToArray(), Encoding.UTF8.GetString(bytes))).Text;
        }
    }
}
