import {
  DateField,
  DateInput,
  DateSegment,
  I18nProvider,
  Input,
  Label,
  NumberField,
  Slider,
  SliderThumb,
  SliderTrack,
} from "react-aria-components";
import { createRoot } from "react-dom/client";

/** What the application has been told is final. */
window.saved = {};
const save = (name) => (value) => Object.assign(window.saved, { [name]: String(value) });

const Gauge = ({ name, ...range }) => (
  <Slider {...range} onChangeEnd={save(name)} style={{ width: 300, margin: 20 }}>
    <Label>{name}</Label>
    <SliderTrack style={{ height: 20, background: "silver" }}>
      <SliderThumb style={{ width: 20, height: 20, top: 10, background: "navy" }} />
    </SliderTrack>
  </Slider>
);

createRoot(document.getElementById("app")).render(
  <>
    <Gauge name="Price" maxValue={1000} />
    <Gauge name="Budget" maxValue={1_000_000} />
    <I18nProvider locale="he">
      <Gauge name="Share" maxValue={1} step={0.01} defaultValue={0.5} />
    </I18nProvider>
    <NumberField maxValue={50} onChange={save("Crates")}>
      <Label>Crates</Label>
      <Input />
    </NumberField>
    <DateField onChange={save("Day")}>
      <Label>Sailing</Label>
      <DateInput>{(segment) => <DateSegment segment={segment} />}</DateInput>
    </DateField>
  </>,
);
