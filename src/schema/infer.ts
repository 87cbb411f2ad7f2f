type Always<Schema, Properties> =
  | (Schema extends { required: readonly (infer Key)[] } ? Key : never)
  | { [Key in keyof Properties]: Properties[Key] extends { default: unknown } ? Key : never }[keyof Properties];

/** The type of the values that a JSON Schema accepts, once its defaults are filled in. */
export type Infer<Schema> = Schema extends { enum: readonly (infer Value)[] }
  ? Value
  : Schema extends { properties: infer Properties }
    ? { readonly [Key in keyof Properties & Always<Schema, Properties>]: Infer<Properties[Key]> } & {
        readonly [Key in Exclude<keyof Properties, Always<Schema, Properties>>]?: Infer<Properties[Key]>;
      }
    : Schema extends { additionalProperties: infer Value }
      ? Readonly<Record<string, Infer<Value>>>
      : Schema extends { items: infer Item }
        ? readonly Infer<Item>[]
        : Schema extends { type: infer Type extends keyof Scalars }
          ? Scalars[Type]
          : unknown;

interface Scalars {
  string: string;
  integer: number;
  number: number;
  boolean: boolean;
}

/** The part of JSON Schema that our own code looks into. */
export interface Schema {
  readonly type?: string | readonly string[];
  readonly title?: string;
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly unknown[];
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: boolean | Schema;
  readonly items?: Schema;
  readonly [keyword: string]: unknown;
}
