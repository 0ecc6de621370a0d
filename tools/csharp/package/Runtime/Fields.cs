#nullable enable

using System;
using System.Buffers.Text;
using System.Text;

namespace Vivarium
{
    /// <summary>
    /// The fields of a body, a seat or the room in the present scene. A path is such as "health.now" or "bag.0.count". Each star in
    /// it stands for the next of the indices, so that a loop need make no strings. What is absent or secret is read as null.
    /// </summary>
    public readonly unsafe struct Fields
    {
        // A path has at most nine names of 64 bytes.
        private const int MaxPathBytes = 1024;

        private readonly Scene scene;
        private readonly uint holder;
        private readonly ulong id;

        internal Fields(Scene scene, uint holder, ulong id) => (this.scene, this.holder, this.id) = (scene, holder, id);

        /// <summary>A choice is read as its place among the options, a body or a player as its id, and a list as its length.</summary>
        public long? Number(string path, ReadOnlySpan<int> indices = default)
        {
            var bytes = stackalloc byte[MaxPathBytes];
            return Native.vivarium_field_number(scene.Handle, holder, id, Encode(path, indices, bytes), out var number) ? number : (long?)null;
        }

        public bool? Flag(string path, ReadOnlySpan<int> indices = default) => Number(path, indices) is long number ? number != 0 : (bool?)null;

        /// <summary>A choice is read as its name.</summary>
        public string? Text(string path, ReadOnlySpan<int> indices = default)
        {
            var bytes = stackalloc byte[MaxPathBytes];
            var text = Native.vivarium_field_text(scene.Handle, holder, id, Encode(path, indices, bytes));
            return text == null ? null : scene.Texts.Read(text);
        }

        public Point? Point(string path, ReadOnlySpan<int> indices = default)
        {
            var bytes = stackalloc byte[MaxPathBytes];
            var isThere = Native.vivarium_field_point(scene.Handle, holder, id, Encode(path, indices, bytes), out var x, out var y);
            return isThere ? new Point(x, y) : (Point?)null;
        }

        /// <summary>All of them as one JSON object. This allocates.</summary>
        public string? ToJson()
        {
            var json = Native.vivarium_fields_json(scene.Handle, holder, id);
            return json == null ? null : Native.Read(json);
        }

        private static byte* Encode(string path, ReadOnlySpan<int> indices, byte* bytes)
        {
            // The span's bounds are checked, and the last byte is left for the zero.
            var free = new Span<byte>(bytes, MaxPathBytes - 1);
            var rest = path.AsSpan();
            foreach (var index in indices)
            {
                var star = rest.IndexOf('*');
                if (star < 0) throw new ArgumentException("the path needs a star for each index", nameof(path));
                free = free.Slice(Encoding.UTF8.GetBytes(rest.Slice(0, star), free));
                Utf8Formatter.TryFormat(index, free, out var digits);
                free = free.Slice(digits);
                rest = rest.Slice(star + 1);
            }
            free = free.Slice(Encoding.UTF8.GetBytes(rest, free));
            bytes[MaxPathBytes - 1 - free.Length] = 0;
            return bytes;
        }
    }
}
