#nullable enable

using System;
using System.Collections;
using System.Globalization;
using System.Text;

namespace Vivarium
{
    /// <summary>Writes a command's arguments. Unity has no System.Text.Json, and its JsonUtility writes no dictionary.</summary>
    internal static class Json
    {
        private const int MaxDepth = 16;

        public static string Of(object? value) => Write(new StringBuilder(), value, 0).ToString();

        private static StringBuilder Write(StringBuilder json, object? value, int depth)
        {
            if (depth > MaxDepth) throw new ArgumentException("the value is nested too deeply");
            switch (value)
            {
                case null:
                    return json.Append("null");
                case bool flag:
                    return json.Append(flag ? "true" : "false");
                case string text:
                    json.Append('"');
                    foreach (var letter in text) json.Append(letter < ' ' || letter == '"' || letter == '\\' ? $"\\u{(int)letter:x4}" : letter.ToString());
                    return json.Append('"');
                case Point point:
                    return Write(json, new[] { point.X, point.Y }, depth);
                case byte or sbyte or short or ushort or int or uint or long or ulong or float or double or decimal:
                    return json.Append(Convert.ToString(value, CultureInfo.InvariantCulture));
                case IDictionary parts:
                    json.Append('{');
                    foreach (DictionaryEntry part in parts)
                    {
                        Write(Separate(json, '{'), part.Key.ToString(), depth).Append(':');
                        Write(json, part.Value, depth + 1);
                    }
                    return json.Append('}');
                case IEnumerable items:
                    json.Append('[');
                    foreach (var item in items) Write(Separate(json, '['), item, depth + 1);
                    return json.Append(']');
                default:
                    throw new ArgumentException($"a {value.GetType().Name} cannot be sent: use a dictionary, a list, a Point or a plain value");
            }
        }

        private static StringBuilder Separate(StringBuilder json, char opening) => json[json.Length - 1] == opening ? json : json.Append(',');
    }
}
