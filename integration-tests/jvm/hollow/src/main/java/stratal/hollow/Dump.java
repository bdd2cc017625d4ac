package stratal.hollow;

import com.netflix.hollow.core.read.engine.HollowReadStateEngine;
import com.netflix.hollow.core.read.engine.HollowTypeReadState;
import com.netflix.hollow.core.read.engine.list.HollowListTypeReadState;
import com.netflix.hollow.core.read.engine.map.HollowMapTypeReadState;
import com.netflix.hollow.core.read.engine.object.HollowObjectTypeReadState;
import com.netflix.hollow.core.read.engine.set.HollowSetTypeReadState;
import com.netflix.hollow.core.read.iterator.HollowMapEntryOrdinalIterator;
import com.netflix.hollow.core.read.iterator.HollowOrdinalIterator;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;

/** A state as JSON lines, in the form of `stratal hollow dump --ordinals`. */
final class Dump {
  private Dump() {}

  static String of(HollowReadStateEngine state) {
    StringBuilder lines = new StringBuilder();
    for (String name : new TreeSet<>(state.getAllTypes())) {
      HollowTypeReadState type = state.getTypeState(name);
      type.getPopulatedOrdinals().stream()
          .forEach(ordinal -> lines.append("{\"type\":" + quote(name) + ",\"ordinal\":" + ordinal + ",\"value\":" + record(type, ordinal) + "}\n"));
    }
    return lines.toString();
  }

  static List<Integer> elements(HollowOrdinalIterator iterator) {
    List<Integer> elements = new ArrayList<>();
    for (int next = iterator.next(); next != HollowOrdinalIterator.NO_MORE_ORDINALS; next = iterator.next()) {
      elements.add(next);
    }
    return elements;
  }

  static Map<Integer, Integer> entries(HollowMapEntryOrdinalIterator iterator) {
    Map<Integer, Integer> entries = new TreeMap<>();
    while (iterator.next()) {
      entries.put(iterator.getKey(), iterator.getValue());
    }
    return entries;
  }

  private static Object record(HollowTypeReadState type, int ordinal) {
    if (type instanceof HollowListTypeReadState list) {
      return elements(list.ordinalIterator(ordinal));
    } else if (type instanceof HollowSetTypeReadState set) {
      return elements(set.ordinalIterator(ordinal)).stream().sorted().toList();
    } else if (type instanceof HollowMapTypeReadState map) {
      return entries(map.ordinalIterator(ordinal)).entrySet().stream().map(entry -> List.of(entry.getKey(), entry.getValue())).toList();
    }
    HollowObjectTypeReadState object = (HollowObjectTypeReadState) type;
    StringJoiner fields = new StringJoiner(",", "{", "}");
    for (int field = 0; field < object.getSchema().numFields(); field++) {
      fields.add(quote(object.getSchema().getFieldName(field)) + ":" + value(object, ordinal, field));
    }
    return fields;
  }

  private static Object value(HollowObjectTypeReadState type, int ordinal, int field) {
    if (type.isNull(ordinal, field)) {
      return null;
    }
    return switch (type.getSchema().getFieldType(field)) {
      case INT -> type.readInt(ordinal, field);
      case LONG -> type.readLong(ordinal, field);
      case BOOLEAN -> type.readBoolean(ordinal, field);
      case FLOAT -> (double) type.readFloat(ordinal, field);
      case DOUBLE -> type.readDouble(ordinal, field);
      case STRING -> quote(type.readString(ordinal, field));
      case BYTES -> quote(HexFormat.of().formatHex(type.readBytes(ordinal, field)));
      case REFERENCE -> type.readOrdinal(ordinal, field);
    };
  }

  private static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char unit : text.toCharArray()) {
      boolean plain = unit >= ' ' && unit <= '~' && unit != '"' && unit != '\\';
      quoted.append(plain ? String.valueOf(unit) : "\\u" + HexFormat.of().toHexDigits(unit));
    }
    return quoted.append('"').toString();
  }
}
